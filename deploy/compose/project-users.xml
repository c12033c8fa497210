<!-- ./add-project adds each project's two read-only users to this file. It holds only hashes of their passwords. -->
<clickhouse>
  <users>
  </users>
</clickhouse>
