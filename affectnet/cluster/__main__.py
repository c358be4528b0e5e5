"""Prints the folder of the shipped scripts. A job cannot find it from `$0`, since sbatch runs a copy."""

from affectnet.cluster import SCRIPTS

print(SCRIPTS)
