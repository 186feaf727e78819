x = float(input("x = "))
y = float(input("y = "))
print("Result:", x + y)
