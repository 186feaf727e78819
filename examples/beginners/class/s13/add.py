a = int(input("Enter a: "))
b = int(input("Enter b: "))
sum = a + b
