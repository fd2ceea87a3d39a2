# Turns each frame of a simulated molecule onto the first, and finds what moves. xyz is (frames, atoms, 3).
#
#     python3 examples/recipe_data.py protein md.h5
#     h5crunch run examples/scripts/protein.py xyz=md.h5:/xyz --save rmsd,rmsf -o motion.h5
import numpy as np

centred = xyz - xyz.mean(axis=1, keepdims=True)
reference = centred[0]

# Kabsch's best rotation, which must not be a reflection.
u, _, vt = np.linalg.svd(centred.mT @ reference)
u[:, :, -1] *= np.sign(np.linalg.det(u @ vt))[:, None]
squares = ((centred @ (u @ vt) - reference) ** 2).sum(axis=2)
rmsd = np.sqrt(squares.mean(axis=1))
rmsf = np.sqrt(squares.mean(axis=0, dtype=np.float64))
