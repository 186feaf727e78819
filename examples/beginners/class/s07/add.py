a = int(input("Number 1: "))
b = int(input("Number 2: "))
print("Sum:", a - b)
