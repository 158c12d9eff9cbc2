"""How a photo is laid into a network's input, and how the network's output is laid back over the photo."""

from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lesionseg.imaging.arrays import Floats, Mask, Pixels, Size
from lesionseg.imaging.resizing import resized
from lesionseg.methods.channels import CHANNEL_DEPTHS, Channel, network_input


def _is_portrait(shape: tuple[int, ...]) -> bool:
    return shape[0] > shape[1]


def enlarged(logits: Floats, size: Size) -> Floats:
    return logits if logits.shape[::-1] == size else cv2.resize(logits, size, interpolation=cv2.INTER_CUBIC)


class Framing(BaseModel):
    """The `input` of a model.json.

    `stretch` fills the frame, after transposing a portrait photo so that it is stretched less. `pad` keeps the
    aspect ratio and fills the rest with white, as the paper does; `margin` is further white on every side.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    width: int = Field(gt=0)
    height: int = Field(gt=0)
    fit: Literal["stretch", "pad"] = "stretch"
    margin: int = Field(default=0, ge=0)
    channels: tuple[Channel, ...] = Field(min_length=1)

    @property
    def shape(self) -> tuple[int, int, int]:
        depth = sum(CHANNEL_DEPTHS[name] for name in self.channels)
        return self.height + 2 * self.margin, self.width + 2 * self.margin, depth

    def _window(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Where a padded photo of this shape lies in the frame."""
        scale = min(self.height / shape[0], self.width / shape[1])
        height, width = max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
        top, left = (self.height - height) // 2, (self.width - width) // 2
        return slice(top, top + height), slice(left, left + width)

    def scaled(self, image: Pixels) -> Pixels:
        if self.fit == "pad":
            return resized(image, self.size_over(image.shape))
        return resized(cv2.transpose(image) if _is_portrait(image.shape) else image, (self.width, self.height))

    def _padded(self, scaled: Floats, margin: int, fill: float) -> Floats:
        if self.fit == "stretch" and not margin:
            return scaled
        padded = np.full((self.height + 2 * margin, self.width + 2 * margin, *scaled.shape[2:]), fill, np.float32)
        padded[margin:, margin:][self._window(scaled.shape)] = scaled
        return padded

    def input_for(self, pixels: Pixels) -> Floats:
        return network_input(self.scaled(pixels), self.channels, lambda image: self._padded(image, self.margin, 1))

    def target_for(self, mask: Mask) -> Floats:
        """A 0..255 mask in the frame of the network's output, in 0..1."""
        return self._padded(self.scaled(mask) * np.float32(1 / 255), 0, 0)

    def size_over(self, shape: tuple[int, ...]) -> Size:
        """The frame's resolution over a photo of this shape."""
        if self.fit == "pad":
            rows, columns = self._window(shape)
            return columns.stop - columns.start, rows.stop - rows.start
        return (self.height, self.width) if _is_portrait(shape) else (self.width, self.height)

    def over_photo(self, output: Floats, shape: tuple[int, ...]) -> Floats:
        """The network's output, of any resolution, as a map whose edges are those of a photo of this shape."""
        if self.fit == "pad":
            return enlarged(output, (self.width, self.height))[self._window(shape)]
        return cv2.transpose(output) if _is_portrait(shape) else output
