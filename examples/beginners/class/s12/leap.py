def is_leap(year):
    if year % 400 == 0:
        return True
    elif year % 100 == 0:
        return False
    elif year % 4 == 0:
        return True
    else:
        return False

while True:
    try:
        y = int(input("Year (0 to quit): "))
    except:
        print("Please type a number")
        continue
    if y == 0:
        break
    print(is_leap(y))
