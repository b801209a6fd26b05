// What is public about the tables that the tests make.

export const HOMES_SCHEMA = {
  columns: [
    { name: 'area', min: 30, max: 200 },
    { name: 'rooms', min: 1, max: 5 },
    { name: 'town', categories: ['Ely', 'Hull', 'Málaga'] },
    { name: 'price', min: 0, max: 3000 },
  ],
};

/** For `labelledRows`. */
export const LABELLED_SCHEMA = {
  columns: [
    ...[...'abcde'].map((name) => ({ name, min: -1, max: 1 })),
    { name: 'y', categories: ['no', 'yes'] },
  ],
};
