# Images from a multi-coil MRI scan, by the root of the sum of squares. k is (slices, coils, rows, columns).
#
#     examples/sample.py scan scan.h5
#     h5crunch eval -f examples/programs/mri.py k=scan.h5:/kspace -o image.h5
#     h5crunch-plot image.h5 --title 'The first slice' -o mri.png
axes = (-2, -1)
coils = fftshift(ifft2(ifftshift(k, axes)), axes)
sqrt(sum(abs(coils) ** 2, axis=1))
