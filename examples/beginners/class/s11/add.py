# add two numbers
first = int(input("Въведи първото число: "))
second = int(input("Въведи второто число: "))
print("Сборът е", first + second)
input()
