"""Wrong on purpose: takes the empty run, and prints 0, when every number is negative."""

input()
best = ending_here = 0
for word in input().split():
    ending_here = max(ending_here + int(word), 0)
    best = max(best, ending_here)
print(best)
