//! Which tests check nothing.

use greenproof_syntax::TestFile;

/// `BODY` in the template is replaced by each body in turn.
#[track_caller]
pub fn check(path: &str, template: &str, nothing: &[&str], something: &[&str]) {
    let checks_nothing = |body: &str| {
        let file = TestFile::parse(path, template.replace("BODY", body).as_bytes());
        file.tests().first().expect(body).text.shape.checks_nothing
    };
    let mut wrong: Vec<_> = nothing.iter().filter(|body| !checks_nothing(body)).collect();
    wrong.extend(something.iter().filter(|body| checks_nothing(body)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn python() {
    check(
        "test_a.py",
        "from helpers import roundtrip\nfrom shop import total\n\
         def same(a, b): assert a == b\ndef via(a): same(a, 1)\n\
         def test_should_check(self):\n    BODY\n",
        &[
            "pass",
            "assert True",
            "assert 1 == 1, total()",
            "expected = total()",
            "self.assertEqual(1, 1)",
        ],
        &[
            "assert total()",
            "via(total())",
            "roundtrip(1)",
            "self.assertEqual(self.total, 1)",
            "self.assertTrue(total())",
            "t = total(); self.assertEqual(t, [0])",
            "with pytest.raises(E): total()",
            "send.assert_called_once()",
            "if total(): assert False",
            "if total(): pytest.fail('no')",
        ],
    );
}

#[test]
fn javascript() {
    check(
        "a.test.js",
        "it('a', async (t) => { BODY })",
        &["", "total()", "expect(1).toBe(1)", "expect(true).not.toBe(false)", "assert.ok(true)"],
        &[
            "expect(total()).toBe(1)",
            "expect(1).toBe(total())",
            "expect(a).toMatchSnapshot()",
            "assert.equal(a, 1)",
            "t.assert.equal(a, 1)",
            "t.is(a, 1)",
            "require('assert').equal(a, 1)",
            "a.should.be.ok",
            "try { total() } catch { t.end() }",
            "await request(app).get('/').expect(200)",
            "screen.getByText('Total')",
            "if (a) throw new Error()",
        ],
    );
}

#[test]
fn an_assertion_under_another_name() {
    check(
        "a.test.js",
        "const a = require('node:assert'); import b from 'node:assert/strict';\n\
         import { ok, deepStrictEqual, equal as eq } from 'assert'; import { expect as e } from 'vitest';\n\
         import { total as sum } from './shop'; it('a', () => { BODY })",
        &["sum()", "ok(true)", "deepStrictEqual(1, 1)", "if (false) a.equal(sum(), 1)"],
        &["a.equal(sum(), 1)", "b(sum())", "eq(sum(), 1)", "e(sum()).toBe(1)"],
    );
    check(
        "test_a.py",
        "from pytest import raises as r\nfrom shop import total as t\ndef test_a():\n    BODY\n",
        &["t()"],
        &["with r(E): t()"],
    );
}

#[test]
fn rust() {
    check(
        "tests/a.rs",
        "fn same(a: u8) { assert_eq!(a, 1) }\n#[test] BODY",
        &[
            "fn a() {}",
            "fn a() { assert!(true); assert_eq!(1, 1); }",
            "fn a() { println!(\"{}\", total()); }",
        ],
        &[
            "fn a() { assert_eq!(total(), 1); }",
            "fn a() { same(total()); }",
            "fn a() { total().unwrap(); }",
            "fn a() { crate::tests::Runner::new().run(total); }",
            "fn a() -> R { total()?; Ok(()) }",
            "fn a() -> R { total() }",
            "fn a() { insta::assert_snapshot!(total()); }",
            "#[should_panic] fn a() { total(); }",
        ],
    );
}

#[test]
fn go_java_and_csharp() {
    check(
        "a_test.go",
        "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { BODY }",
        &["", "t.Log(Total())", "assert.True(t, true)"],
        &["if Total() { t.Errorf(\"no\") }", "require.Len(t, a, 1)", "roundtrip(t, 1)"],
    );
    check(
        "ATest.java",
        "class ATest { @Test BODY }",
        &["void a() { total(); }", "void a() { assertTrue(true); }"],
        &[
            "void a() { assertThat(a).isZero(); }",
            "void a() { verify(mail).send(); }",
            "(expected = E.class) void a() {}",
        ],
    );
    check(
        "A.cs",
        "class A { [Fact] void B() { BODY } }",
        &["Total();", "Assert.True(true);"],
        &[
            "Assert.Equal(1, Total());",
            "Total().Should().Be(1);",
            "var from = F(); Assert.True(from);",
        ],
    );
}
