export const listProducts = async (database) => (await database.query("select * from products order by name")).rows;
