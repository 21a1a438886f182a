use clus_core::{Error, Points};
use nalgebra::Matrix2x3;
use ndarray::{array, s};

#[test]
fn an_array_gives_its_rows_in_any_layout() {
    let array = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    assert_eq!(Points::try_from(array.view()).unwrap().values().as_ptr(), array.as_ptr());
    assert_eq!(Points::try_from(array.t()).unwrap().row(1), [2.0, 5.0]);
    assert_eq!(Points::try_from(array.slice(s![..;-1, ..;2])).unwrap().values(), [4.0, 6.0, 1.0, 3.0]);
    assert_eq!(Points::try_from(array.slice(s![..0, ..])), Err(Error::Empty("rows")));
}

#[test]
fn a_matrix_gives_its_columns_without_a_copy() {
    let matrix = Matrix2x3::new(1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0);
    let points = Points::try_from(&matrix).unwrap();
    assert_eq!((points.len(), points.row(2)), (3, &[3.0, 6.0][..]));
    assert_eq!(points.values().as_ptr(), matrix.as_ptr());
}
