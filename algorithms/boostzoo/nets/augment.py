"""Augmentation of many images at once, on the device that holds them."""

import torch
from torch.nn.functional import pad


def augment(
    images: torch.Tensor, shift: int, mirror: bool, generator: torch.Generator
) -> torch.Tensor:
    """Move each of (rows, channels, height, width) by up to `shift` pixels, and mirror half."""
    n, channels, height, width = images.shape

    def draw(choices: int) -> torch.Tensor:
        return torch.randint(choices, (n, 1), generator=generator, device=images.device)

    ys = draw(2 * shift + 1) + torch.arange(height, device=images.device)
    xs = draw(2 * shift + 1) + torch.arange(width, device=images.device)
    if mirror:
        xs = torch.where(draw(2).bool(), xs.flip(1), xs)
    padded = pad(images, (shift,) * 4, mode="replicate")
    rows = padded.gather(2, ys.view(n, 1, height, 1).expand(-1, channels, -1, padded.shape[3]))
    return rows.gather(3, xs.view(n, 1, 1, width).expand(-1, channels, height, -1))
