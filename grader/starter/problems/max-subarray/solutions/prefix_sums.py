"""A run's sum is a prefix sum less an earlier one, so keep the lowest prefix sum so far."""

from itertools import accumulate

input()
values = [int(word) for word in input().split()]
best, lowest = values[0], 0
for prefix in accumulate(values):
    best = max(best, prefix - lowest)
    lowest = min(lowest, prefix)
print(best)
