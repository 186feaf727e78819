def is_leap(y):
    return y % 4 == 0 and y % 100 != 0 or y % 400 == 0

print(is_leap(2000))
print(is_leap(1900))
print("all tests done")
