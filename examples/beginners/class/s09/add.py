name = input("What is your name? ")
a = int(input("First: "))
b = int(input("Second: "))
print(name, "your sum is", a + b)
