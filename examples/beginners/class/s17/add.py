def add(a, b):
    return a + b

x = int(input("Give me a number: "))
y = int(input("And another: "))
print("Sum:" + str(add(x, y)))
exit()
