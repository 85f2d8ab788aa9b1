# The Kaghan and Siran valleys, Pakistan: 3,820 landslides. The first run downloads about 8 MB.
# Data: BGR and the Geological Survey of Pakistan (LSAT-TestData); inventory by Torizin et al. 2017;
# DEM by JAXA (AW3D30). The source states no licence.
name: balakot
description: "Data: BGR, Geological Survey of Pakistan, JAXA"
dem:
  path:
    - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/AW3D30.tif
  sha256:
    - 46081cd43c3680eae6ec7caf2cca5e752eb971f41d8209afce8086c4b0ba4040
inventory:
  date: Year_obs
  path:
    - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/landslides.shp
    - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/landslides.shx
    - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/landslides.dbf
    - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/landslides.prj
  sha256:
    - a735dfadb2812e0651c28a15c4dd6a0d373553d5c4e03ba95ea0ce74953817d9
    - 20f10c18b1e55e51614d150db5b82686d687f069faa8f38f66837e38be7846b6
    - e4501fdfdde4c329e8b03b2baf87fa7d102871b3d0a3e3e12dbc9b31295f3028
    - 58368ff5825675f291b623e0132d25ce8d7e56c478dfb5431f84247fe1a80bd2
layers:
  geology:
    kind: categorical
    field: Name
    path:
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Geology.shp
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Geology.shx
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Geology.dbf
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Geology.prj
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Geology.cpg
    sha256:
      - a66682483c7eda71542ba9c5428de66b57da28e5c33b58b8f6694a3e2e45cf9d
      - 1e1b9eb09977ca0f9c6fcad758da8d984e97cd4638eae9a2d70a36fc3bb51685
      - 90479a18136ed5615b0d97945763b9db99f58ce933db78c3cc1ead41c34c0d3e
      - 58368ff5825675f291b623e0132d25ce8d7e56c478dfb5431f84247fe1a80bd2
      - 3ad3031f5503a4404af825262ee8232cc04d4ea6683d42c5dd0a2f2a27ac9824
  land_cover:
    kind: categorical
    path:
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Landcover.tif
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Landcover.tif.aux.xml
    sha256:
      - 6f364cc4a2158be7dab274a4e27cfcf8b97bfa4219648112fc3a8a7a5ed86302
      - 67cdfe129a24ca2e3a1ae394d255d82a3aef537cc3a3ee7fc709deab3c4fe3e9
  faults:
    kind: distance
    path:
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Confirmed_faults.shp
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Confirmed_faults.shx
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Confirmed_faults.dbf
      - https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8/Confirmed_faults.prj
    sha256:
      - 481357e0e57e9fdea00be03254a2b4d491f6e90deda3d20e6e045eb0d470d36a
      - e12062411219cdaabdcac9728d37e0616d31205d4d85af02bbe46207493fb52b
      - 3d4d8029fed6abf5dd1529f0f44ed2ca9e353f8e429756ba33563cc12b7be9dd
      - 58368ff5825675f291b623e0132d25ce8d7e56c478dfb5431f84247fe1a80bd2
