def average(marks):
    pass

def passed(marks):
    pass

print("OK")
