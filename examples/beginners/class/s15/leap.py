def is_leap(year):
    print("checking", year)
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    print("result:", leap)
    return leap
