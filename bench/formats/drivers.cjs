// What drivers.py asks of node's pg. It prints the answers as JSON.
const {Pool} = require('pg');

async function main() {
  const pool = new Pool({connectionString: process.argv[2]});
  const named = {name: 'one', text: 'SELECT id, total, placed FROM orders WHERE id = ANY($1) AND placed < $2', values: [[1, 7], new Date()]};
  await pool.query(named);
  const answers = [(await pool.query(named)).rows];

  const client = await pool.connect();
  await client.query('BEGIN');
  const upsert = 'INSERT INTO orders (id, customer) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET customer = excluded.customer';
  answers.push((await client.query(upsert, [1, 'eve'])).rowCount);
  await client.query('SELECT nope FROM orders').catch(error => answers.push(`${error.code} ${error.position}`));
  await client.query('COMMIT');
  client.release();

  answers.push((await pool.query('SELECT customer FROM orders WHERE id = $1', [1])).rows);
  await pool.end();
  console.log(JSON.stringify(answers));
}

main();
