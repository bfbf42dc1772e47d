"""Writes a random program that is full of forms which nvcc accepts and clang does not.

Usage: dialect_cases.py SEED FOLDER

Each case puts one form in one setting, such as a macro's argument, with comments, line splices and
strings that look like other forms around it. The case prints its result, the variables that it
hides, its strings and its line numbers. nvcc's build gives the expected output. That build has no
GPU, so each case has a twin in standard C++, which the program runs if it is given an argument.
"""

import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Form:
    """Statements that set `result`, and the declarations that they need.

    A space is a place for noise, and ~ is a space that must stay one. $ is the case's number, and
    @(A@|B@) is A in the case and B in its twin. `seed` is a number that only the run knows.
    """

    on_device: bool
    statements: str
    declarations: str = ""


def device(statements: str, declarations: str = "") -> Form:
    return Form(True, statements, declarations)


def host(statements: str, declarations: str = "") -> Form:
    return Form(False, statements, declarations)


SHARED = "@(__shared__@|static@)"
LATER_CASE = "@(case 1 : result = -1 ;@|@)"
HOST_DEVICE = "__host__ __device__"

FORMS = [
    # Variables.
    device(f"{SHARED} Cell a , b [ 2 ] , c ; a . value = 1 ; b [ 1 ] . value = 2 ; c = a ; "
           "decltype ( a ) copy = a ; copy . value = 9 ; "
           "result = a . value + 10 * b [ 1 ] . value + 100 * c . value ;"),
    device(f"{SHARED} Cell a , b [ sizeof a ] ; result = sizeof b ;"),
    device("@(extern __shared__@|static@) int a [ 3 ] , b [ 5 ] ; b [ 4 ] = seed ; "
           "result = sizeof a + b [ 4 ] ;"),
    device("@(__device__ __shared__@|static@) int a ; a = seed ; result = a ;"),
    device("result = first$ ( & seed ) ;",
           f"{HOST_DEVICE} int first$ ( __device__ int * a ) {{ return * a ; }}"),
    device("switch ( seed - seed ) { case 0 : int a = seed , * b = & a , c = * b + 1 ; "
           f"result = a * c ; break ; {LATER_CASE} }}"),
    device("switch ( seed - seed ) { case 0 : const int a = seed , b { 2 } ; "
           "int c [ 2 ] = { 3 , a } ; "
           f"result = kind ( a ) + b * c [ 1 ] ; break ; {LATER_CASE} }}"),
    device("switch ( seed - seed ) { case 0 : auto a = pick < 1 , 2 > ( ) , b = seed < 3 ? 4 : 5 ; "
           f"result = a + 10 * b ; break ; {LATER_CASE} }}"),
    device(f"{SHARED} char a [ cells$ ] ; result = sizeof a ;",
           "float gain$ = 3 ; const double width$ = 0.25 , doubled$ = gain$ * 2 ; "
           "const int cells$ = 2 / width$ ;"),
    host("Cell a [ seed + 2 ] = { { 4 } } , b { 6 } ; "
         "result = a [ 0 ] . value + 10 * a [ seed ] . value + 100 * b . value ;"),
    host("int n = seed ; int c = 1 , a [ ++ n ] = { c , n } , "
         "b [ n ] [ n ] = { { 0 } , { 7 , a [ 1 ] } } ; "
         "result = sizeof a + n + 10 * b [ 1 ] [ 1 ] + b [ n - 1 ] [ n - 1 ] ;"),
    host("{ Noisy a [ seed + 1 ] = { 1 , 2 } ; result = a [ seed ] . value ; }"),
    host('const char a [ seed + 6 ] = "a~<<~<" ; result = a [ 4 ] + a [ seed + 2 ] ;'),
    device("alignas ( 2 ) double a = seed ; result = ( size_t ) & a % 8 + "
           "sizeof ( Padded$ < double > ) + 100 * sizeof ( Padded$ < char > ) ;",
           "template < class T > struct alignas ( short ) Padded$ { "
           "char a ; alignas ( 2 ) T b ; } ;"),
    # Constants.
    device("Sized$ < 4 > a ; result = a . get ( a , & a ) ;",
           "template < int n > struct Sized$ { static constexpr int size = n ; Limit limit ; "
           "@(__device__@|@) int get ( const Sized$ & a , Sized$ * b ) { const Limit & c = limit ; "
           "if constexpr ( @(this ->@|@) size == 4 && @(( * this ) .@|@) size > 1 ) "
           "return pick < @(a .@|@) size , @(b ->@|@) size > ( ) + "
           "100 * pick < @(a . limit .@|Limit ::@) most , @(limit .@|Limit ::@) least ( ) > ( ) + "
           "10000 * pick < @(this -> limit .@|Limit ::@) most , @(c .@|Limit ::@) most > ( ) ; "
           "return 0 ; } } ;"),
    # Expressions.
    device("alignas ( 16 ) char a [ 16 ] ; result = ( ( int ) @(@|( size_t )@) ( a + 5 ) & 15 ) + "
           "( ( unsigned ) @(@|( size_t )@) & a [ 3 ] & 15 ) ;"),
    device("alignas ( 16 ) char a [ 16 ] ; result = low$ ( @(a + 5@|5@) ) + 100 * low$ ( -2.5 ) ;",
           "template < class T > @(__device__@|@) int low$ ( T a ) { return ( int ) a & 15 ; }"),
    device("int * a = & seed , * b = 0 ; result = ( a @(>@|!=@) 0 ) + 2 * ( 0 @(<@|!=@) b ) ;"),
    device("half2 a = __floats2half2_rn ( 1 , 2 ) ; a = @(@|half2@) { } ; "
           "result = __high2float ( a ) ;"),
    # Syntax.
    device('int a = 0 ; @(asm ( "mov.u32~%0,~%" "laneid;~add.u32~%0,~%0,~%1;" '
           ': "=r" ( a ) : "r" ( seed ) )@|a = seed@) ; result = a ;'),
    device('int a = 0 , b = 0 ; @(asm ( "mov.u32~%0,~%2;~mad.lo.u32~%1,~%2,~%3,~%4;" '
           ': "=r" ( a ) "=r" ( b ) : "r" ( seed ) "r" ( 5 ) "r" ( 2 ) )'
           '@|a = seed , b = seed * 5 + 2@) ; result = a + 10 * b ;'),
    device("result = copied$ < false > ( seed ) ;",
           "template < bool slip > @(__device__@|@) int copied$ ( int a ) { int b = 1 ; "
           '@(if constexpr ( slip ) asm ( "mov.u32~%0,~%2;" : "=r" ( b ) : "r" ( a ) ) ;@|@) '
           "return a + b ; }"),
    device('result = 1 ; @(_Pragma("unroll")@|@) result += seed ; '
           '@(_Pragma("unroll~-1")@|@) for ( int a = 0 ; a < 3 ; a ++ ) result += a ;'),
    host("@(shape <<~< 2 , pick < 1 , 2 > ( ) >>~> ( )@|show_shape ( 2 , 12 )@) ; wait ( ) ;"),
    host("@(shape <<< 3 , 4 >>~> ( )@|show_shape ( 3 , 4 )@) ; wait ( ) ;"),
    host("@(shape <<< { 2 , 3 } , { 4 , 5 } >>> ( )@|show_shape ( { 2 , 3 } , { 4 , 5 } )@) ; "
         "wait ( ) ;"),
    device("result = scaled$ ( seed ) ;",
           "template < class T > @(__device__@|@) int scaled$ ( T a ) { "
           "typename Traits < T > :: @(@|template@) Rebound < int > :: type b = "
           "Traits < T > :: @(@|template@) scale < 3 > ( a ) ; return b ; }"),
    device("result = stepped$ < 5 > ( seed ) ;",
           "template < int n > @(__device__@|@) int stepped$ ( int a ) { "
           "auto b = Step < n > ( ) ; return b . @(@|template@) times < 2 > ( a ) + "
           "100 * b . @(@|template@) operator ( ) < 3 > ( a ) ; }"),
    # What only the device's pass minds.
    device("result = Newer$ < int > ( ) . used ( seed ) ;",
           f"template < class T > struct Newer$ {{ {HOST_DEVICE} T used ( T a ) {{ return a ; }} "
           "template < int n = 1 > __device__ float2 unused ( float2 a ) { "
           "auto b = __fmul2_rn ( a , a ) ; return b ; } } ;"),
    host("Metres a = { 8 } , b = { 3 } ; float c = ( a - b - b ) . value ; "
         "if ( magnitude ( a - b ) > 4 ) result = c + on_one_side ( seed ) ;"),
    # Execution spaces.
    device("result = twice$ ( seed ) ;",
           f"int twice$ ( int a ) ; {HOST_DEVICE} int twice$ ( int a ) {{ return 2 * a ; }}"),
    device("result = Box$ < int > ( seed ) . get ( ) ;",
           f"template < class T > struct Box$ {{ T a ; {HOST_DEVICE} Box$ ( T b ) ; "
           f"{HOST_DEVICE} T get ( ) ; }} ; "
           "template < class T > Box$ < T > :: Box$ ( T b ) : a ( b ) { } "
           "template < class T > T Box$ < T > :: get ( ) { return a + 1 ; }"),
    device("result = rank$ ( 1.0f ) + 10 * rank$ ( 1 ) ;",
           f"template < class T > {HOST_DEVICE} int rank$ ( T ) {{ return 2 ; }} "
           "template < > int rank$ < float > ( float ) { return 1 ; }"),
    host("result = Plain$ ( ) . a ;",
         "struct Plain$ { int a = 5 ; __device__ Plain$ ( ) = default ; } ;"),
    host("result = sizeof ( decltype ( Wide$ ( ) ( 1 ) ) ) ;",
         "struct Wide$ { __device__ double operator ( ) ( int a ) const { return a ; } } ;"),
    device("result = either$ ( seed ) ;",
           f"int slow$ ( int a ) {{ return -a ; }} "
           f"template < class T > {HOST_DEVICE} T either$ ( T a ) "
           "{ return a > 99 ? slow$ ( a ) : a ; }"),
]  # fmt: skip

PREAMBLE = r"""
#include <cstdio>
#include <cuda_fp16.h>

#define AS_IS(...) __VA_ARGS__
#define SHOWN(...) printf("(%s)\n", #__VA_ARGS__); __VA_ARGS__
#define SHOWN_AS(shown, ...) printf("%s\n", #shown); __VA_ARGS__
#define TWICE(...) { __VA_ARGS__ } printf("%d\n", result); { __VA_ARGS__ }

struct Cell { int value = 7; };
struct Noisy {
  int value;
  Noisy(int value = 9) : value(value) { printf("made %d\n", value); }
  ~Noisy() { printf("gone %d\n", value); }
};
template <class T> struct Traits {
  template <class U> struct Rebound { typedef U type; };
  template <int factor> static __host__ __device__ T scale(T value) { return factor * value; }
};
template <int n> struct Step {
  template <int factor> __host__ __device__ int times(int value) { return n * factor * value; }
  template <int term> __host__ __device__ int operator()(int value) { return n + term + value; }
};
struct Limit {
  static constexpr int most = 7;
  static constexpr __host__ __device__ int least() { return 2; }
};
#ifdef __CUDA_ARCH__
#define ONE_SIDE __device__
#else
#define ONE_SIDE
#endif
struct Raw { float value; };
struct Metres {
  float value;
  __host__ __device__ operator float() const { return value; }
  __host__ __device__ operator Raw() const { return {value}; }
};
__host__ __device__ Raw operator-(const Raw &a, const Raw &b) { return {a.value + b.value}; }
ONE_SIDE Metres operator-(const Metres &a, const Metres &b) { return {a.value - b.value}; }
__host__ __device__ float magnitude(Raw) { return 0; }
__host__ __device__ float magnitude(float) { return 0; }
ONE_SIDE float magnitude(Metres length) { return length.value; }
ONE_SIDE int on_one_side(int value) { return 10 * value; }
template <int tens, int ones> __host__ __device__ int pick() { return 10 * tens + ones; }
__host__ __device__ int kind(int &) { return 1000; }
__host__ __device__ int kind(const int &) { return 2000; }
__host__ __device__ void show_shape(dim3 grid, dim3 block) {
  printf("%u %u %u %u\n", grid.x, grid.y, block.x, block.y);
}
__global__ void shape() {
  if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.y == 0) show_shape(gridDim, blockDim);
}
bool runs_twins;
void wait() { if (!runs_twins) cudaDeviceSynchronize(); }
"""

# Text that would be repaired, or would mislead a repair, if it were taken for code.
DECOYS = [
    "k < < < 1, 2 > > > (x);",
    "const double d = 1; {",
    "extern __shared__ static",
    "#pragma unroll",
    "(int)p, %laneid [n] = }",
    "größe 中文 = ;",
    "constexpr __device__ decltype(",
]
SETTINGS = ["plain", "body", "argument", "shown", "twice", "template", "one pass", "header", "line"]


def choose_side(text: str, twin: bool) -> str:
    return re.sub(r"@\((.*?)@\|(.*?)@\)", lambda match: match[2 if twin else 1], text)


class CaseWriter:
    """Writes one case, or its twin. Both get the same noise, so their strings and lines agree."""

    def __init__(self, seed: int, number: int, twin: bool) -> None:
        self.random = random.Random(f"{seed} {number}")
        self.name = f"{number}_twin" if twin else str(number)
        self.twin = twin
        self.form = FORMS[number]
        self.setting = self.random.choice(SETTINGS)

    def noisy(self, text: str, in_macro: bool, twin: bool | None = None) -> str:
        """Line breaks fall only outside of @( @), so the twin has as many."""
        noise = random.Random(self.random.random())
        gaps = [" "] * 12 + ["\t", " \\\n ", f" /* {noise.choice(DECOYS)} */ "]
        if not in_macro:
            gaps += ["\n  ", f" // {noise.choice(DECOYS)}\n"]
        parts = re.split(r"(@\(.*?@\))", text)
        parts[::2] = [re.sub(" ", lambda _: noise.choice(gaps), part) for part in parts[::2]]
        text = choose_side("".join(parts), self.twin if twin is None else twin)
        return text.replace("~", " ").replace("$", self.name)

    def decoy(self) -> str:
        text = self.random.choice(DECOYS)
        literal = self.random.choice([f'"{text}"', f'R"x({text}\n" {text})x"', f'"\\"\\\n{text}"'])
        return f'printf("%s\\n", {literal});'

    def statements(self) -> tuple[str, str]:
        """Returns a macro's definition, if the setting has one, and the statements."""
        text = self.form.statements
        if self.setting == "body":
            return f"#define BODY{self.name} {self.noisy(text, True)}\n", f"BODY{self.name}"
        if self.setting == "shown" and "$" not in text and "_Pragma" not in text:
            if not self.twin:
                return "", f"SHOWN({self.noisy(text, False)})"
            shown = self.noisy(text, False, twin=False)
            return "", f"SHOWN_AS(({shown}), {choose_side(text, True).replace('~', ' ')})"
        noisy = self.noisy(text, False)
        if self.setting == "one pass":
            test = "ifdef" if self.form.on_device and not self.twin else "ifndef"
            return "", f"\n#{test} __CUDA_ARCH__\n{noisy}\n#endif\n"
        macro = {"argument": "AS_IS", "twice": "TWICE"}.get(self.setting)
        return "", f"{macro}({noisy})" if macro else noisy

    def declarations(self) -> str:
        text = self.form.declarations
        if self.setting == "body":
            return f"#define DECLARE{self.name} {self.noisy(text, True)}\nDECLARE{self.name}\n"
        noisy = self.noisy(text, False)
        return f"AS_IS({noisy})\n" if self.setting == "argument" else f"{noisy}\n"

    def text(self) -> str:
        declarations = self.declarations()
        definition, statements = self.statements()
        head = "__global__ void" if self.form.on_device and not self.twin else "void"
        if self.setting == "template":
            head = f"template <int = 0> {head}"
        return (
            ('#line 500 "generated.cu"\n' if self.setting == "line" else "")
            + f"{declarations}{definition}{head} case{self.name}(int seed) {{\n"
            + "  int first_line = __LINE__, result = 0, a = 100, b = 200, c = 300;\n"
            + f"  {{ {self.decoy()} {statements} {self.decoy()} }}\n"
            + '  printf("%d %d %d %d line %d\\n", result, a, b, c, __LINE__ - first_line);\n}\n'
        )

    def call(self) -> str:
        arguments = "<>" if self.setting == "template" else ""
        launch = "<<<1, 1>>>" if self.form.on_device and not self.twin else ""
        return f"case{self.name}{arguments}{launch}(seed);"


def write_source(path: Path, text: str, choice: random.Random) -> None:
    mark, newline = choice.choice(["", "\ufeff"]), choice.choice(["\n", "\r\n"])
    path.write_text(mark + text, encoding="utf-8", newline=newline)


def main(seed: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    choice = random.Random(seed)
    program, calls = PREAMBLE, ""
    for number in choice.sample(range(len(FORMS)), len(FORMS)):
        case, twin = CaseWriter(seed, number, False), CaseWriter(seed, number, True)
        text = case.text() + twin.text()
        if case.setting in ("header", "line"):
            write_source(folder / f"case{number}.cuh", text, choice)
            text = f'#include "case{number}.cuh"\n'
        program += text
        calls += f'  puts("case {number}: {case.setting}");\n'
        calls += f"  if (runs_twins) {twin.call()} else {case.call()}\n  wait();\n"
    program += (
        f"main(int count, char **) {{\n  runs_twins = count > 1;\n  int seed = 3;\n{calls}}}\n"
    )
    write_source(folder / "cases.cu", program, choice)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
