//! One test file in each language.

pub const PYTHON: &str = r#"import pytest
from shop.cart import Cart, total

RATE = 2
UNUSED = 1

def price(n):
    return (n + 1) * RATE

@pytest.fixture
def cart():
    return Cart('a', [1, 2])

class TestCart:
    def setup_method(self):
        self.tax = 0.5

    def helper(self):
        return 7

    def test_total(self, cart):
        order = [item for item in cart]
        assert total(order) == price(3), self.helper()  # last

    def test_other(self):
        assert UNUSED
"#;

pub const TYPESCRIPT: &str = r#"import { describe, expect, it } from 'vitest'
import { total } from '../src/cart'

const RATE = 2, unused = 1
const price = (n) => (n + 1) * RATE
type Size = 's' | 'm'

describe('cart', () => {
  let cart: Size[]
  beforeEach(() => { cart = make({ 'a': 1.50, b: "it's" }, new Date) })

  it('adds up', async () => {
    const order = [cart, 1]
    await expect(total(order)).resolves.toBe(price(3)) // last
  })

  it('is empty', () => { expect(unused).toBe(1) })
})
// end
"#;

pub const RUST: &str = r#"use std::fmt;

pub fn total(n: u32) -> u32 { n }

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cart::{Cart, Item};

    const RATE: u32 = 2;
    const LABEL: &str = "total";
    struct Fake;
    impl Fake { fn price(&self) -> u32 { RATE } }

    #[test]
    fn adds_up() -> Result<(), Error> {
        let sizes = [0; 3].map(|n| n + 1);
        assert_eq!(total(Cart::new(sizes, |n| n)?), Fake.price(), "{LABEL}"); // last
        Ok(())
    }

    #[test]
    fn other() { assert!(Item::ok()) }
    // end
}
"#;

pub const GO: &str = r#"package cart

import (
	"fmt"
	"testing"
)

const rate = 2

type fake struct{}

func (f fake) Price() (int) { return rate }

func TestTotal(t *testing.T) {
	if got := Total(fake{}); (got != 2) {
		t.Fatal(got)
	} // last
}

func TestOther(t *testing.T) { fmt.Println() }
// end
"#;

pub const JAVA: &str = r#"package com.shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.*;

class CartTest {
    static final int RATE = 2;
    @BeforeEach void reset() { Shop.open(1); }
    static int[] rows() { return new int[] {5}; }

    @ParameterizedTest @MethodSource("rows")
    void addsUp(int n) { assertEquals(RATE, Cart.total(n)); /* last */ }

    @Nested class Empty { @Test @DisplayName("has no total") void isZero() { fail(); } }
}
"#;

pub const CSHARP: &str = r#"using Xunit;
namespace Shop.Tests;

public class CartTests {
    const int Rate = 2;
    public CartTests() { Store.Open(1); }

    [Fact]
    public void AddsUp() { Assert.Equal(Rate, Cart.Total()); /* last */ }

    public class Empty { [Theory, InlineData(1)] public void IsZero(int n) => Assert.Equal(0, n); }
}
"#;
