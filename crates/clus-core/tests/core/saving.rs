use clus_core::{AnyPoints, FormatVersion, Labels, Points};
use serde_json::{from_str, to_string};

#[test]
fn points_keep_their_values_precision_and_magnitude() {
    let single = Points::from_rows(&[0.1_f32, -3e30], 1).unwrap();
    let double = Points::from_rows(&[0.1 + 0.2, 1e-300], 2).unwrap();
    for points in [single.erased(), double.erased()] {
        assert_eq!(from_str::<AnyPoints>(&to_string(&points).unwrap()).unwrap(), points);
    }
}

#[test]
fn damaged_points_and_labels_are_refused() {
    for damaged in [r#"{"dims":0,"values":[1]}"#, r#"{"dims":2,"values":[1,2,3]}"#, r#"{"dims":1,"values":[]}"#] {
        assert!(from_str::<Points<f64>>(damaged).unwrap_err().to_string().contains("damaged"));
    }
    assert!(from_str::<Points<f32>>(r#"{"dims":1,"values":[1e300]}"#).is_err());
    assert_eq!(*from_str::<Labels>("[1,-1]").unwrap(), [1, -1]);
    assert!(from_str::<Labels>("[1,-2]").is_err());
}

#[test]
fn only_the_current_format_loads() {
    assert_eq!(from_str::<FormatVersion>(&to_string(&FormatVersion).unwrap()).unwrap(), FormatVersion);
    assert!(from_str::<FormatVersion>("99").unwrap_err().to_string().contains("version 99"));
}
