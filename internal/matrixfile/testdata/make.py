"""Saves the samples that NumPy, SciPy and ASE write. Run it in this folder."""
import tempfile

import ase.build
import ase.calculators.emt
import ase.optimize
import ase.vibrations
import numpy as np
import scipy.io
import scipy.sparse

general = np.array([[2.5, -1, 0], [4, 3, 0.125], [0, 7, -6]])
for name, a in {"general": general, "symmetric": general + general.T, "skew": general - general.T}.items():
    scipy.io.mmwrite(f"{name}.array.mtx", a)
    scipy.io.mmwrite(f"{name}.coordinate.mtx", scipy.sparse.coo_array(a), comment="a sample")
    np.save(f"{name}.fortran.npy", np.asfortranarray(a))
np.savetxt("general.savetxt.txt", general, header="a sample")
np.save("general.f8.npy", general)
np.save("general.f4.npy", general.astype("<f4"))
np.save("general.big-f8.npy", general.astype(">f8"))
np.save("general.big-f4.npy", general.astype(">f4"))
np.save("one.scalar.npy", 4)
np.savetxt("one.savetxt.txt", [[4.0]])
counting = np.arange(36).reshape(2, 3, 2, 3)
np.save("counting.atoms.npy", counting)
np.save("counting.atoms-fortran.npy", np.asfortranarray(counting, dtype=float))
np.save("refused.complex.npy", general + 1j)
np.save("refused.phonopy.npy", counting.transpose(0, 2, 1, 3))
np.save("refused.nan.npy", [[1, np.nan], [0, 1]])
np.savez("refused.npz", general)
scipy.io.savemat("refused.mat", {"K": general})

water = ase.build.molecule("H2O")
water.calc = ase.calculators.emt.EMT()
ase.optimize.BFGS(water, logfile=None).run(fmax=1e-6)
with tempfile.TemporaryDirectory() as cache:
    vibrations = ase.vibrations.Vibrations(water, name=cache)
    vibrations.run()
    data = vibrations.get_vibrations()
np.save("water/ase.npy", data.get_hessian())
np.save("water/ase-masses.npy", water.get_masses())
water.write("water/ase.xyz")
print("frequencies in 1/cm:", data.get_frequencies())
