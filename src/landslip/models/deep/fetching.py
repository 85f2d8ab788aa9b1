"""The job that fetches an encoder's ImageNet weights."""

import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download

from landslip.errors import InputError


def fetch_encoder(encoder: str, weights: Path) -> None:
    try:
        cached = hf_hub_download(f"timm/{encoder}", "model.safetensors")
    except Exception as error:  # The client's transport errors share no narrower base.
        raise InputError(
            f"timm/{encoder} could not be fetched from the Hugging Face hub ({error}). Check the connection, "
            "or set the model's params.weights to a folder that holds the weights, or to `scratch`."
        ) from None
    shutil.copyfile(cached, weights)
