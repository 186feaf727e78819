import sys

def main():
    a = int(input("a? "))
    b = int(input("b? "))
    print("total =", a + b)
    sys.exit(0)

if __name__ == "__main__":
    main()
