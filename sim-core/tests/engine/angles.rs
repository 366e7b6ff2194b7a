//! Angles and vectors against exact values.
#![allow(
    clippy::disallowed_types,
    reason = "floats are what fixed point is tested against"
)]

use std::f64::consts::TAU;

use phalanx_sim::{Angle, Fx, Vec2};
use proptest::prelude::*;

fn radians(angle: Angle) -> f64 {
    f64::from(angle.to_bits()) / 2_f64.powi(32) * TAU
}

fn bits(value: Fx) -> f64 {
    value.to_bits().into()
}

fn degrees(whole: i32) -> Angle {
    Angle::degrees(Fx::int(whole))
}

#[test]
fn the_angles_with_exact_sines_have_them() {
    let half = Fx::ratio(1, 2);
    let sines = [
        (0, Fx::ZERO),
        (30, half),
        (90, Fx::ONE),
        (150, half),
        (180, Fx::ZERO),
    ];
    for (angle, sine) in sines {
        assert_eq!(degrees(angle).sin(), sine, "{angle}");
        assert_eq!(degrees(-angle).sin(), -sine, "{angle}");
        assert_eq!(degrees(90 - angle).cos(), sine, "{angle}");
    }
}

#[test]
fn the_axes_and_diagonals_have_exact_angles() {
    let around = [
        (1, 0),
        (1, 1),
        (0, 1),
        (-1, 1),
        (-1, 0),
        (-1, -1),
        (0, -1),
        (1, -1),
    ];
    for (eighth, (x, y)) in (0..).zip(around) {
        assert_eq!(Vec2::int(7 * x, 7 * y).angle(), degrees(45 * eighth));
    }
    assert_eq!(Vec2::ZERO.angle(), Angle::ZERO);
    assert_eq!(Vec2::int(3, 4).rotated(Angle::QUARTER), Vec2::int(-4, 3));
}

#[test]
fn turning_and_blending_go_the_short_way_round() {
    let blended = degrees(350).lerp(degrees(30), Fx::ratio(1, 4));
    assert_eq!(blended.to_degrees(), Fx::ZERO);
    assert_eq!(
        degrees(10).toward(degrees(300), degrees(25)).to_degrees(),
        Fx::int(345)
    );
    assert_eq!(degrees(10).toward(degrees(20), degrees(25)), degrees(20));
    assert_eq!(degrees(350).apart(degrees(20)).to_degrees(), Fx::int(30));
}

#[test]
fn dot_and_lerp_are_exact_and_saturate() {
    assert_eq!(Vec2::int(3, -4).dot(Vec2::int(5, 2)), Fx::int(7));
    assert_eq!(Vec2::splat(-Fx::MAX).dot(Vec2::splat(-Fx::MAX)), Fx::MAX);
    let quarter = Vec2::int(2, 8).lerp(Vec2::int(10, 0), Fx::ratio(1, 4));
    assert_eq!(quarter, Vec2::int(4, 6));
    assert_eq!((-Fx::MAX).lerp(Fx::MAX, Fx::ONE), Fx::MAX);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn sine_and_cosine_are_right_to_the_last_bit(turn: u32) {
        let angle = Angle::from_bits(turn);
        prop_assert!((bits(angle.sin()) - radians(angle).sin() * 65_536.0).abs() < 0.51);
        prop_assert!((bits(angle.cos()) - radians(angle).cos() * 65_536.0).abs() < 0.51);
    }

    #[test]
    fn the_arctangent_is_right_to_a_millionth_of_a_degree(x: i32, y: i32, shift in 0..31) {
        let (x, y) = (x >> shift, y >> shift);
        let found = radians(Angle::atan2(Fx::from_bits(y), Fx::from_bits(x)));
        let error = (found - f64::from(y).atan2(x.into())).rem_euclid(TAU);
        prop_assert!(error.min(TAU - error).to_degrees() < 1e-6, "{error}");
    }

    #[test]
    fn degrees_come_back_as_they_were(given in 0..360 << 16) {
        let given = Fx::from_bits(given);
        prop_assert_eq!(Angle::degrees(given).to_degrees(), given);
    }

    #[test]
    fn a_rotation_is_right_to_a_part_in_fifty_thousand(x in -9000..9000, y in -9000..9000, turn: u32) {
        let angle = Angle::from_bits(turn);
        let found = Vec2::int(x, y).rotated(angle);
        let (sin, cos) = radians(angle).sin_cos();
        let (x, y) = (f64::from(x), f64::from(y));
        let across = bits(found.x) / 65_536.0 - (x * cos - y * sin);
        let down = bits(found.y) / 65_536.0 - (x * sin + y * cos);
        prop_assert!(across.hypot(down) <= x.hypot(y) / 50_000.0 + 1e-4);
    }
}
