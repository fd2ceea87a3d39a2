# Sharpens a microscope's frames, by the iteration of Richardson and Lucy. psf has its centre in the middle.
#
#     python3 examples/recipe_data.py deconvolution cells.h5
#     h5crunch run examples/scripts/deconvolution.py frames=cells.h5:/frames psf=cells.h5:/psf --save sharp -o sharp.h5
import numpy as np
from scipy import fft

transfer = fft.rfft2(fft.ifftshift(psf / psf.sum()))


def blurred(images, by):
    return fft.irfft2(fft.rfft2(images, workers=-1) * by, psf.shape, workers=-1)


counts = frames.astype(np.float32)
sharp = counts.copy()
for _ in range(10):
    sharp *= blurred(counts / np.maximum(blurred(sharp, transfer), 1e-3), transfer.conj())
