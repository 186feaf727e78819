a = input("Enter the first number: ")
b = input("Enter the second number: ")
print("The sum is", a + b)
