num1 = int(input("First number: "))
num2 = int(input("Second number: "))
print(f"{num1} + {num2} = {num1 + num2}")
input("Press Enter to exit...")
