a = eval(input("a: "))
b = eval(input("b: "))
print("The sum of", a, "and", b, "is", a + b, "!")
end = input("\nPress Enter to close")
