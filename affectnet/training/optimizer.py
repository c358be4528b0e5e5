"""The optimiser with layer-wise rates, its schedule, and clipping that costs no pass over the gradients."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from affectnet.models.base import Encoder
from affectnet.training.config import ModelConfig


def make_optimizer(module: nn.Module, encoder: Encoder, config: ModelConfig) -> torch.optim.Optimizer:
    depths, top = encoder.depths(), len(encoder.layers)
    groups: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            factor = config.layer_decay ** (top - depths[parameter]) if parameter in depths else config.head_rate_factor
            decays = parameter.ndim > 1 and not (parameter in depths and "embed" in name)
            groups[config.learning_rate * factor, config.weight_decay * decays].append(parameter)
    settings = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    if config.optimizer == "rmsprop":
        return torch.optim.RMSprop(settings, alpha=0.9, eps=1e-7)  # Keras's defaults, which the papers used
    if config.optimizer == "adadelta":
        return torch.optim.Adadelta(settings, rho=0.95, eps=1e-7)
    return torch.optim.AdamW(settings, fused=True)


def rate_factor(step: int, total: int, config: ModelConfig) -> float:
    """Linear warm-up and decay for a step counted from zero. No step is wasted at a rate of zero."""
    rising = round(config.warmup * total)
    if step < rising:
        return (step + 1) / rising
    return max(0, total - step) / max(1, total - rising) if config.decay else 1.0


def clip(optimizer: torch.optim.Optimizer, limit: float | None, scaler: torch.GradScaler | None) -> Tensor:
    """Shrink the gradients to a norm of `limit`, which a fused step does as it reads them. Returns their norm."""
    parameters = [p for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
    norm = torch.nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
    fused = optimizer.defaults.get("fused")
    if fused and scaler is not None:  # the gradients are still scaled; the scaler multiplies its factor into ours
        norm = norm / scaler.scale(torch.ones_like(norm))
    if limit and fused:
        optimizer.grad_scale = ((norm + 1e-6) / limit).clamp(min=1)  # type: ignore[attr-defined]
    elif limit:
        torch.nn.utils.clip_grads_with_norm_(parameters, limit, norm)
    return norm
