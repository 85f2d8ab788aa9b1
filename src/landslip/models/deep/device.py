"""Where a network runs, and in which precision."""

import os

import torch

from landslip.errors import InputError


def choose_device(wanted: str, threads: int) -> torch.device:
    torch.set_num_threads(threads)
    if wanted != "cpu" and torch.cuda.is_available():
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this.
        torch.use_deterministic_algorithms(True, warn_only=True)
        return torch.device("cuda")
    if wanted == "gpu":
        raise InputError(
            "params.device: PyTorch finds no CUDA GPU. Check its driver, or set `auto` or `cpu`."
        )
    return torch.device("cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor has instructions for it. Emulated, it is slower than float32."""
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
