"""Files that fppr and R both read, and the data sets that go through CSV files."""

import numpy as np

from .cases import Case

FILES = {
    "missing": "n,t,l,e\n1,None,TRUE,\n,,F,\nNA,NA,NA,\n4,N/A,,\n5,null,T,\n6,nan,FALSE,",
    "kinds": "i,big,d,hex,word,py\n1,2147483648,1.0,0x1A,Inf,True\n-2,1,+.5,0x1p-2,-inf,False\n+03,2,1E3,7,NaN,True",
    "spaces": 'a, b ,c\n 1, x,"2"\n2 ,y ," 3"',
    "names": "my col,1st,a,a,a.1,,_x,if,größe,a-b,NA,.5\n" + ",".join("123456789abc"),
    "levels": "t\n" + "\n".join(["USA", "non-USA", "_x", "<5", "10", "2", "a", "A", "a b", "ab", "Ärzte", "é", "Z", "a-b", "a_b"]),
    "short rows": "a,b,c\n1,x,2\n3\n4,y,5",
    "row names": "a,b\nr1,1,x\nr2,2,y",
    "limits": "x\n" + "\n".join(["-128.625197", "1e308", "1.7976931348623157e308", "1e309", "2.3e-308", "1e-310", "1e-400", "-0.0", "0." + "3" * 60, "9" * 25]),
}  # fmt: skip

# Each with its response.
DATA_SETS = {
    "airquality": "Ozone", "attitude": "rating", "ChickWeight": "weight", "CO2": "uptake", "esoph": "ncases",
    "iris": "Sepal.Length", "LifeCycleSavings": "sr", "mtcars": "mpg", "quakes": "mag", "rock": "perm",
    "stackloss": "stack.loss", "swiss": "Fertility", "trees": "Volume", "USArrests": "Murder", "USJudgeRatings": "RTEN",
    "longley": "Employed", "state.x77": "Life.Exp", "faithful": "eruptions", "Theoph": "conc", "Orange": "circumference",
    "MASS::Boston": "medv", "MASS::birthwt": "bwt", "MASS::cats": "Hwt", "MASS::crabs": "BD", "MASS::fgl": "RI",
    "MASS::hills": "time", "MASS::Pima.tr": "glu", "MASS::survey": "Height", "MASS::UScereal": "calories",
    "MASS::UScrime": "y", "MASS::Rubber": "loss", "MASS::whiteside": "Gas", "MASS::anorexia": "Postwt",
    "MASS::Melanoma": "time", "MASS::cpus[-1]": "perf", "MASS::Cars93[c(3, 5, 7:10, 12, 13, 24, 26)]": "Price",
}  # fmt: skip


def drawn_numbers(seed, count):
    """Return a file of numbers with up to 25 digits, plain and with exponents."""
    rng = np.random.default_rng(seed)

    def digits(most):
        return "".join(map(str, rng.integers(0, 10, rng.integers(1, most + 1))))

    rows = [
        f"-{digits(3)}.{digits(9)},{digits(5)}.{digits(20)},{digits(1)}.{digits(16)}e{rng.integers(-290, 290)}"
        for _ in range(count)
    ]  # fmt: skip
    return Case("numbers", {"text": "\n".join(["short,long,exponent", *rows])}, {})


def csv_cases():
    yield from (Case(name, {"text": text}, {}) for name, text in FILES.items())
    yield Case("commas", {"text": "a;b\n-128,625197;1.5\n2;x"}, {"sep": ";", "dec": ","})
    yield drawn_numbers(8, 3000)
