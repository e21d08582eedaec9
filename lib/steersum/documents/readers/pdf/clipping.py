"""Find text that a clipping path hides, as when a figure is cropped from a page of another PDF."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_api

type Rectangle = tuple[float, float, float, float]  # left, bottom, right, top
type ObjectHandle = Any  # a ctypes pointer; its `bytes` are its address

UNBOUNDED: Rectangle = (-1e9, -1e9, 1e9, 1e9)


def find_clipped_text_objects(page: pdfium.PdfPage) -> set[bytes]:
    """Return the addresses of the hidden text objects in the form XObjects of `page`."""
    addresses = set[bytes]()
    for index in range(pdfium_api.FPDFPage_CountObjects(page)):
        handle = pdfium_api.FPDFPage_GetObject(page.raw, index)
        if pdfium_api.FPDFPageObj_GetType(handle) == pdfium_api.FPDF_PAGEOBJ_FORM:
            addresses.update(_iter_clipped_addresses(handle, UNBOUNDED))
    return addresses


def _iter_clipped_addresses(form: ObjectHandle, outer_clip: Rectangle) -> Iterator[bytes]:
    clip = _transform_to_form_space(form, _apply_clip_path(form, outer_clip))
    for index in range(pdfium_api.FPDFFormObj_CountObjects(form)):
        child = pdfium_api.FPDFFormObj_GetObject(form, index)
        child_type = pdfium_api.FPDFPageObj_GetType(child)
        if child_type == pdfium_api.FPDF_PAGEOBJ_FORM:
            yield from _iter_clipped_addresses(child, clip)
        elif child_type == pdfium_api.FPDF_PAGEOBJ_TEXT:
            left, bottom, right, top = (ctypes.c_float() for _ in range(4))
            pdfium_api.FPDFPageObj_GetBounds(child, left, bottom, right, top)
            x, y = (left.value + right.value) / 2, (bottom.value + top.value) / 2
            min_x, min_y, max_x, max_y = _apply_clip_path(child, clip)
            if not (min_x <= x <= max_x and min_y <= y <= max_y):
                yield bytes(child)


def _apply_clip_path(handle: ObjectHandle, clip: Rectangle) -> Rectangle:
    """Return the intersection of `clip` with the bounding box of each clipping path of the object."""
    clip_path = pdfium_api.FPDFPageObj_GetClipPath(handle)
    x, y = ctypes.c_float(), ctypes.c_float()
    for path_index in range(pdfium_api.FPDFClipPath_CountPaths(clip_path)):
        points = []
        for index in range(pdfium_api.FPDFClipPath_CountPathSegments(clip_path, path_index)):
            segment = pdfium_api.FPDFClipPath_GetPathSegment(clip_path, path_index, index)
            pdfium_api.FPDFPathSegment_GetPoint(segment, x, y)
            points.append((x.value, y.value))
        if points:
            xs, ys = zip(*points, strict=True)
            left, bottom, right, top = clip
            clip = (max(left, min(xs)), max(bottom, min(ys)), min(right, max(xs)), min(top, max(ys)))
    return clip


def _transform_to_form_space(form: ObjectHandle, clip: Rectangle) -> Rectangle:
    """Return `clip` in the coordinates of the children of `form`. A rotated form is taken as unclipped."""
    matrix = pdfium_api.FS_MATRIX()
    pdfium_api.FPDFPageObj_GetMatrix(form, matrix)
    if not (matrix.a and matrix.d and math.isclose(matrix.b, 0, abs_tol=1e-6)):
        return UNBOUNDED
    left, right = sorted((x - matrix.e) / matrix.a for x in clip[::2])
    bottom, top = sorted((y - matrix.f) / matrix.d for y in clip[1::2])
    return left, bottom, right, top
