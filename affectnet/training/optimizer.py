"""AdamW with layer-wise rates, its schedule, and clipping that costs no pass over the gradients."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from affectnet.models.encoder import TransformerEncoder
from affectnet.training.config import ModelConfig


def make_optimizer(module: nn.Module, encoder: TransformerEncoder, config: ModelConfig) -> torch.optim.AdamW:
    depths, top = encoder.depths(), len(encoder.layers)
    groups: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            factor = config.layer_decay ** (top - depths[parameter]) if parameter in depths else config.head_rate_factor
            decays = parameter.ndim > 1 and not (parameter in depths and "embed" in name)
            groups[config.learning_rate * factor, config.weight_decay * decays].append(parameter)
    return torch.optim.AdamW(
        [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        fused=True,
    )


def rate_factor(step: int, total: int, warmup: float) -> float:
    """Linear warm-up and decay for a step counted from zero. No step is wasted at a rate of zero."""
    rising = round(warmup * total)
    return (step + 1) / rising if step < rising else max(0, total - step) / max(1, total - rising)


def clip(optimizer: torch.optim.Optimizer, limit: float | None, scaler: torch.GradScaler | None) -> Tensor:
    """Have the fused step shrink the gradients to a norm of `limit` as it reads them. Returns their norm."""
    gradients = [p.grad for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
    norm = torch.nn.utils.get_total_norm(gradients)
    if scaler is not None:  # the gradients are still scaled; the scaler multiplies its factor into ours
        norm = norm / scaler.scale(torch.ones_like(norm))
    if limit:
        optimizer.grad_scale = ((norm + 1e-6) / limit).clamp(min=1)  # type: ignore[attr-defined]
    return norm
