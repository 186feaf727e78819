while True:
    try:
        a = int(input("Enter a: "))
        b = int(input("Enter b: "))
        break
    except ValueError:
        print("That is not a number!")
print("Sum = %d" % (a + b))
