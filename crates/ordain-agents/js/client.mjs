// A client of `ordain serve`.
export {};
