"""Solves one Lyapunov equation for each rotation, and prints the seconds of the fastest and the variances."""
import json
import sys
import time

import numpy as np
from scipy.linalg import solve_continuous_lyapunov

problem = json.load(sys.stdin)
d = problem["Dim"]
K, Gamma, J, H = (np.reshape(problem[name], (d, d)) for name in ("K", "Gamma", "J", "H"))
zero = np.zeros((d, d))
C = np.linalg.inv(K)
source = np.block([[C @ H @ C, zero], [zero, zero]])


def variance(mu):
    A = np.block([[mu * J, -np.eye(d)], [K, Gamma + mu * J]])
    return 4 * np.sum(H * solve_continuous_lyapunov(A, source)[:d, :d])


values, seconds = [], []
for mu in problem["Rotations"]:
    start = time.perf_counter()
    values.append(variance(mu))
    seconds.append(time.perf_counter() - start)
json.dump({"Seconds": min(seconds), "Values": values}, sys.stdout)
