import random


def mean_level(levels):
    sample = random.sample(levels, k=len(levels) // 2)
    return sum(sample) / len(sample)
