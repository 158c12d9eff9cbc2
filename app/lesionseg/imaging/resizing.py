"""Resizing."""

import cv2

from lesionseg.imaging.arrays import Pixels, Size


def resized(image: Pixels, size: Size) -> Pixels:
    """Stretch to (width, height), averaging areas where that shrinks the picture."""
    height, width = image.shape[:2]
    if (width, height) == size:
        return image
    shrinks = size[0] <= width and size[1] <= height
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
