import sys

def is_leap(year):
    if year % 400 == 0:
        return True
    elif year % 100 == 0:
        return False
    elif year % 4 == 0:
        return True
    else:
        return False

def main():
    print(is_leap(int(input("Year: "))))
    sys.exit(0)

if __name__ == "__main__":
    main()
