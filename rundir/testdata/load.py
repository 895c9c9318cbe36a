"""Print, as JSON, what cmdstanpy and ArviZ find in each run directory named on the command line."""
import glob
import json
import sys

import arviz
import cmdstanpy


def load(directory):
    assert cmdstanpy.from_csv(directory).chains == len(glob.glob(directory + "/chain-*.csv"))
    fit = cmdstanpy.from_csv(sorted(glob.glob(directory + "/chain-*.csv")))
    data = arviz.from_cmdstanpy(fit)
    return {
        "cmdstanpy": {name: values.mean(0).ravel().tolist() for name, values in fit.stan_variables().items()},
        "arviz": {name: v.mean(("chain", "draw")).values.ravel().tolist() for name, v in data["posterior"].items()},
        "divergences": [int(fit.divergences.sum()), int(data["sample_stats"]["diverging"].sum())],
        "max_treedepths": int(fit.max_treedepths.sum()),
        "draws": fit.draws().shape[0],
    }


print(json.dumps([load(directory) for directory in sys.argv[1:]]))
