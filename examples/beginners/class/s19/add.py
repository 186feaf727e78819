a = int(input("Enter a: "))
b = int(input("Enter b: "))
print("The sum is " + (a + b))
