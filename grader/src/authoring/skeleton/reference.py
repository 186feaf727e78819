"""Reads an input, and prints its answer."""

input()
print(sum(map(int, input().split())))
