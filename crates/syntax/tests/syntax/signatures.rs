//! What a test's signature may gain without a review.

use crate::edits::{
    Effect::{Adds, Changes, Nothing},
    check,
};

#[test]
fn python() {
    check(
        "test_a.py",
        "import pytest\ndef h(): pass\ndef test_a(cart, n=1): assert h()",
        &[
            (Nothing, "):", ") -> None:"),
            (Nothing, "cart, n=1", "cart: Cart, n: int = 1"),
            (Changes, "cart,", "cart: patch(),"),
            (Changes, "def h", "async def h"),
            (
                Adds,
                "def test_a(cart, n=1): assert h()",
                "@pytest.mark.asyncio\nasync def test_a(cart, n=1): assert h(); assert await f()",
            ),
        ],
    );
}

#[test]
fn python_that_would_run_otherwise() {
    let to_async = [(Changes, "def test", "async def test")];
    check("test_a.py", "class A(TestCase):\n  def test_a(self): assert x", &to_async);
    check("test_a.py", "class Mixin:\n  def test_a(self): assert x", &to_async);
    check("test_a.py", "@retry\ndef test_a(): assert x", &to_async);
    check("test_a.py", "@given(...)\ndef test_a(n: int): assert n", &[(Changes, "int", "bool")]);
}

#[test]
fn other_languages() {
    let grown = "async (): Promise<void> => { f(); await expect(g()).resolves.toBe(1)";
    check("a.test.ts", "it('a', () => { f() })", &[(Adds, "() => { f()", grown)]);
    check("a.test.js", "it('a', function () { f() })", &[(Nothing, "function", "async function")]);
    check(
        "tests/a.rs",
        "#[test] fn a() { f(); }",
        &[
            (Adds, "test] fn a() { f();", "tokio::test] async fn a() { f(); assert!(g().await);"),
            (Changes, "test] fn", "tokio::test(start_paused = true)] async fn"),
        ],
    );
    check("A.java", "class A { @Test void a() { f(); } }", &[(Nothing, "a()", "a() throws E")]);
    check(
        "A.cs",
        "class A { [Fact] public void B() { F(); } }",
        &[
            (Adds, "void B() { F();", "async Task B() { F(); Assert.True(await G());"),
            (Changes, "void", "async void"),
        ],
    );
}
