"""From a network's name to its factory."""

from functools import partial
from pkgutil import resolve_name

from torch import nn

from boostzoo.nets import model_zoos
from boostzoo.nets.densenet import densenet
from boostzoo.nets.layers import Factory
from boostzoo.nets.resnet import resnet
from boostzoo.nets.small import cnn, feature_head, mlp

NETWORKS: dict[str, Factory] = {
    "mlp": mlp,
    "head": feature_head,
    "cnn": cnn,
    "resnet56": partial(resnet, width=16, blocks=9),
    "wide": partial(resnet, width=96, blocks=2),
    "densenet-bc-12": partial(densenet, growth=12, blocks=16),
}
_STATIC = (
    "torch.nn.",
    "boostzoo.",
    "torchvision.models.resnet",
    "timm.models.resnet",
    "timm.layers",
)


def factory(choice: str | Factory) -> Factory:
    if not isinstance(choice, str):
        return choice
    if choice in NETWORKS:
        return NETWORKS[choice]
    if choice.startswith("timm/"):
        model_zoos.check_timm(choice.removeprefix("timm/"))
        return partial(model_zoos.from_timm, name=choice.removeprefix("timm/"))
    if ":" in choice:
        try:
            return resolve_name(choice)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"estimator {choice!r} could not be imported: {error}") from None
    if (name := choice.removeprefix("torchvision/")) in model_zoos.torchvision_names():
        return partial(model_zoos.from_torchvision, name=name)
    raise ValueError(
        f"Unknown estimator {choice!r}. Use {', '.join(NETWORKS)}, a torchvision classifier such "
        "as resnet50, timm/NAME, or module:function."
    )


def is_static(module: nn.Module) -> bool:
    """Whether it is known to run the same kernels for every batch, in any memory layout."""
    return all(type(layer).__module__.startswith(_STATIC) for layer in module.modules())
