total = 0
for i in range(2):
    total += int(input(f"Number {i + 1}: "))
print()
print("Total ->", total)
print()
input("Press Enter")
