"""Augmentation of many images at once, on the device that holds them."""

import torch
from torch.nn.functional import pad


def augment(
    images: torch.Tensor, shift: int, mirror: bool, cutout: int, generator: torch.Generator
) -> torch.Tensor:
    """Move (rows, channels, height, width) by up to `shift`, mirror half, and blank a square."""
    n, channels, height, width = images.shape
    ys, xs = (torch.arange(size, device=images.device) for size in (height, width))

    def draw(choices: int) -> torch.Tensor:
        return torch.randint(choices, (n, 1), generator=generator, device=images.device)

    if shift:
        padded = pad(images, (shift,) * 4, mode="replicate")
        from_y, from_x = draw(2 * shift + 1) + ys, draw(2 * shift + 1) + xs
        rows = padded.gather(2, from_y[:, None, :, None].expand(-1, channels, -1, padded.shape[3]))
        images = rows.gather(3, from_x[:, None, None, :].expand(-1, channels, height, -1))
    if mirror:
        images = torch.where(draw(2).bool()[..., None, None], images.flip(3), images)
    if cutout:
        y, x = ys - draw(height) + cutout // 2, xs - draw(width) + cutout // 2
        inside_y, inside_x = (y >= 0) & (y < cutout), (x >= 0) & (x < cutout)
        images = images.masked_fill(inside_y[:, None, :, None] & inside_x[:, None, None, :], 0)
    return images
