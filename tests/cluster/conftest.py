"""These tests take minutes, and need the cluster and the private mounts that .ci/slurm sets up."""

import os

collect_ignore_glob = [] if "LANDSLIP_CLUSTER" in os.environ else ["test_*.py"]
